"""Running a program in a sandbox, and killing it with the kernel's confirmation."""
