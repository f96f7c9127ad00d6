"""The lab's name server. It knows only what `lab name` has told it, and logs every query."""

import os
import socket

import dns.message
import dns.rcode
import dns.rdatatype
import dns.rrset

from . import LAB_DIR, RUN, attempt


def listen():
    listener = socket.socket(type=socket.SOCK_DGRAM)
    listener.bind((os.environ["LAB_ADDRESS"], 53))
    return listener


def answer(query, name):
    question = query.question[0]
    response = dns.message.make_response(query, recursion_available=True)
    if name not in (RUN / "names").read_text().split():
        response.set_rcode(dns.rcode.NXDOMAIN)
    elif question.rdtype == dns.rdatatype.A:
        address = os.environ["LAB_ADDRESS"]
        response.answer.append(dns.rrset.from_text(question.name, 5, "IN", "A", address))
    return response


def serve(listener):
    with open(LAB_DIR / "log/lookups.log", "a", buffering=1) as lookups:
        while True:
            with attempt("name server"):
                packet, client = listener.recvfrom(4096)
                query = dns.message.from_wire(packet)
                question = query.question[0]
                name = question.name.to_text(omit_final_dot=True).lower()
                print(client[0], dns.rdatatype.to_text(question.rdtype), name, file=lookups)
                listener.sendto(answer(query, name).to_wire(), client)
