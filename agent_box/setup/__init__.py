"""Getting a machine ready: `doctor` checks it, and `service` installs the systemd units."""
