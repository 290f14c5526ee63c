"""What a worker says and does, as numbered events in its log and as progress."""
