---
fleet:
  hosts:
    # This machine. It runs the playbook, so it is never rebooted.
    localhost:
      ansible_connection: local
      sidelab_matrix: per_process

    # Add your hosts like this. Unless you choose a matrix, they get the preset cyberus and Stock.
    # db1.example.org:
    #   sidelab_reboot_ok: true
