"""From settings and a survey to what each host will do."""
