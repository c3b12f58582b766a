"""What every package uses: errors, typed values and records."""
