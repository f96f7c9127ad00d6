#!/bin/sh
# send.sh ID...: gives these archives to every node that lacks them, and deletes all others.
trap exit TERM

for archive in /archives/*.tar; do
    case " $* " in
    *" $(basename "$archive" .tar) "*) ;;
    *) rm -f "$archive" ;;
    esac
done

offer() {
    size=$(stat -c %s "/archives/$2.tar")
    kubectl exec -i "$1" -- sh /scripts/receive.sh "$2" "$size" <"/archives/$2.tar" &&
        kubectl label "$1" "archive-$2=held"
}

while :; do
    for id; do
        [ -s "/archives/$id.tar" ] || continue
        for pod in $(kubectl get pods -o name -l "app=image-receiver,!archive-$id" \
            --field-selector status.phase=Running); do
            offer "$pod" "$id" &
        done
        wait
    done
    sleep 5 &
    wait
done
