#!/bin/sh
# receive.sh ID SIZE: imports the archive of images on standard input, unless this node has it.
set -eu
archive=/archives/$1.tar

# A load balancer drops a connection that is silent for as long as an import takes.
while sleep 15 2>/dev/null; do echo >&2; done </dev/null >/dev/null &
trap 'kill $!' EXIT

exec 9>/archives/lock
flock 9
[ ! -e "$archive" ] || exit 0

head -c "$2" >/archives/part
[ "$(stat -c %s /archives/part)" = "$2" ] || { echo "the archive was cut short" >&2; exit 1; }
ctr -n k8s.io images import /archives/part >/dev/null
# The kubelet would delete an unused image when the disk fills, and none can be pulled again.
for image in $(ctr -n k8s.io images ls -q); do
    ctr -n k8s.io images label "$image" io.cri-containerd.pinned=pinned >/dev/null
done

# Only a control plane passes it on.
[ -e /static-pods/kube-apiserver.yaml ] || : >/archives/part
sync /archives/part
mv /archives/part "$archive"
