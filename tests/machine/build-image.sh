#!/bin/sh
# build-image.sh FOLDER: write FOLDER/disk.img, a small Debian 12 whose user has installed this
# checkout as the README says. The system itself is kept in FOLDER/root for the next time.
set -eu
checkout=$(realpath "$(dirname "$0")/../..")
folder=$1
root=$folder/root
PACKAGES=bubblewrap,dbus,dbus-user-session,e2fsprogs,git,libpam-systemd,linux-image-amd64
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

echo machine >"$root/etc/hostname"
echo '/dev/vda / ext4 defaults 0 1' >"$root/etc/fstab"
printf '[Match]\nType=ether\n[Network]\nAddress=10.0.2.15/24\n' >"$root/etc/systemd/network/a.network"
chroot "$root" systemctl --quiet enable systemd-networkd.service

home=$root/home/user
rm -rf "$home" "$folder/key" "$folder/key.pub" "$folder/disk.img" "$folder/drive"
install -d -m 777 "$folder/drive" # The machine mounts this folder through 9p.
cp -r "$root/etc/skel" "$home"
ssh-keygen -q -t ed25519 -N '' -f "$folder/key"
install -D -m 600 "$folder/key.pub" "$home/.ssh/authorized_keys"
install -D -m 600 "$folder/key.pub" "$root/root/.ssh/authorized_keys"
mkdir "$home/agent-box"
git -C "$checkout" ls-files -z --cached --others --exclude-standard |
    tar -C "$checkout" -c --null --files-from - | tar -x -C "$home/agent-box"

# The machine has no network, so the packages come as files. pipx runs here, where it is not
# emulated and takes seconds.
"$checkout/.venv/bin/python" -m pip download --quiet --disable-pip-version-check \
    --python-version 3.11 --only-binary :all: --constraint "$checkout/requirements.lock" \
    --dest "$home/wheels" "$checkout" hatchling pip setuptools wheel
chroot "$root" chown -R user:user /home/user
chroot "$root" setpriv --reuid user --regid user --clear-groups --reset-env \
    env PIP_NO_INDEX=1 PIP_FIND_LINKS=/home/user/wheels \
    sh -c 'cd ~/agent-box && pipx ensurepath && pipx install .' >>"$folder/build.log" 2>&1

mkfs.ext4 -q -d "$root" "$folder/disk.img" 6G >>"$folder/build.log"
