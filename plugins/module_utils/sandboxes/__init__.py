"""Run a workload in a sandbox: a container of the user's image, or a KVM guest.

The host's Python and the runner go along, so the steps are run, timed and observed from inside.
"""
