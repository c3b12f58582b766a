"""Make kernel options and a default kernel permanent, in the files where a distribution keeps them."""
