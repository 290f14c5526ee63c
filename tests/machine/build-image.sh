#!/bin/sh
# build-image.sh FOLDER [WHEELS]: keep a small Debian 12 in FOLDER/root. With WHEELS, also install
# agent-box from them for its user, and write FOLDER/disk.img. Needs root.
set -eu
folder=$1
root=$folder/root
PACKAGES=bubblewrap,dbus,dbus-user-session,e2fsprogs,git,libpam-systemd,linux-image-cloud-amd64
PACKAGES=$PACKAGES,openssh-server,pipx,policykit-1,procps,sudo,systemd-sysv,udev

if [ ! -e "$folder/packages" ] || [ "$(cat "$folder/packages")" != "$PACKAGES" ]; then
    rm -rf --one-file-system "$root"
    mkdir -p "$root"
    # In a mount namespace of its own, an interrupted debootstrap leaves nothing mounted.
    unshare --mount debootstrap --variant=minbase bookworm "$root" >"$folder/build.log"
    printf '#!/bin/sh\nexit 101\n' >"$root/usr/sbin/policy-rc.d" # Start no service in the chroot.
    chmod +x "$root/usr/sbin/policy-rc.d"
    echo "$PACKAGES" | tr , '\n' | DEBIAN_FRONTEND=noninteractive xargs \
        unshare --mount --pid --fork \
        chroot "$root" apt-get -qq install --no-install-recommends -o Dpkg::Options::=--force-unsafe-io \
        >>"$folder/build.log" 2>&1
    chroot "$root" apt-get clean
    chroot "$root" useradd --shell /bin/bash --password '*' user
    echo "$PACKAGES" >"$folder/packages"
fi
