"""What the action plugins share. The only code besides the plugins that imports Ansible."""
