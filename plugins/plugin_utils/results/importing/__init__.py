"""From other tools' result files to samples."""
