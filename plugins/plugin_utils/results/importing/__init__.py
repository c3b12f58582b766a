"""Turn other tools' result files into samples."""
