"""Read facts about a host. Nothing here changes it."""
