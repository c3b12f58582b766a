"""A run on the machine that Sidelab itself runs on, one trial for each boot, with a person to reboot it."""
