"""What can be chosen: the architectures, the settings and the recipes."""
