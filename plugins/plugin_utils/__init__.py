"""Sidelab's code that runs on the controller. It does not import Ansible."""
