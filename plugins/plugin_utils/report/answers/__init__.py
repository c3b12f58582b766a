"""Each answer as a section of a report, which its command prints by itself."""
