"""What every front end shows of a task, decided once. The words come from `text`."""
