---
fleet:
  hosts:
    # This machine. It runs the playbook, so it is never rebooted.
    localhost:
      ansible_connection: local
      sidelab_matrix: per_process
      sidelab_rounds: 8

    # Add your hosts like this. They get the cyberus matrix unless you choose another.
    # db1.example.org:
    #   sidelab_reboot_ok: true
