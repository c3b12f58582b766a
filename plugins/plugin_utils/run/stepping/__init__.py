"""`sidelab step`: a run on the machine that Sidelab itself runs on. A person reboots it for each trial."""
