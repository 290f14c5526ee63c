"""The command line. A one-shot command pays for every import, so each loads only its own."""
