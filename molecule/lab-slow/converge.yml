---
- name: Make one guest awkward, and try the roles alone on it
  hosts: awkward
  gather_facts: false
  vars:
    ansible_become: false
    ansible_python_interpreter: /usr/bin/python3
  tasks:
    - name: Turn mitigations off on its stock line
      ansible.builtin.raw: sed -i 's/ quiet / quiet mitigations=off /' /boot/grub/grub.cfg
      changed_when: true

    - name: Plan before it has booted that line
      ansible.builtin.command: "{{ run_playbook }} {{ project }}/run-matrix.yml --check --limit awkward"
      delegate_to: localhost
      register: early
      changed_when: false
      failed_when: early['rc'] == 0 or 'adds mitigations=off' not in early['stdout']

    - name: Arm an entry
      ansible.builtin.import_role:
        name: sidelab.fleet.kernel_cmdline

    - name: Take its kernel away, so that GRUB cannot load it
      ansible.builtin.raw: sed -i 's/vmlinuz/absent/' /boot/grub/custom.cfg
      changed_when: true

    - name: Reboot
      ansible.builtin.import_role:
        name: sidelab.fleet.reboot

    - name: Check that it came back by itself, in its stock entry
      ansible.builtin.raw: grep mitigations=off /proc/cmdline | grep -v sidelab
      changed_when: false

    - name: Arm an entry that works
      ansible.builtin.include_role:
        name: sidelab.fleet.kernel_cmdline
      vars:
        kernel_cmdline_options: nosmt

    - name: Boot it, and abandon the guest there as a killed run would
      ansible.builtin.import_role:
        name: sidelab.fleet.reboot

    - name: Plan while it is in that boot
      ansible.builtin.command: "{{ run_playbook }} {{ project }}/run-matrix.yml --check --limit awkward"
      delegate_to: localhost
      register: abandoned
      changed_when: false
      failed_when: abandoned['rc'] == 0 or 'sidelab.fleet.restore' not in abandoned['stdout']

    - name: Restore it, twice
      ansible.builtin.command: "{{ run_playbook }} {{ project }}/playbooks/restore.yml --limit awkward"
      delegate_to: localhost
      changed_when: true
      loop: [first, second]

- name: Run the default matrix
  hosts: guests
  gather_facts: false
  tasks:
    - name: Look at the guests before
      ansible.builtin.import_tasks: ../common/tasks/remember.yml

    - name: Plan only, and then run # noqa: run-once[task]
      ansible.builtin.command: "{{ run_playbook }} {{ project }}/run-matrix.yml {{ item }}"
      delegate_to: localhost
      run_once: true
      register: runs
      changed_when: true
      failed_when: runs['rc'] != 0 and 'The run is incomplete' not in runs['stdout']
      loop: [--check, ""]

    - name: Show the output # noqa: run-once[task]
      ansible.builtin.debug:
        var: runs['results'][1]['stdout']
      run_once: true

    - name: Look at the guests after
      ansible.builtin.import_tasks: ../common/tasks/compare.yml

    - name: Check the plan, and that the guests began stock
      ansible.builtin.assert:
        that:
          - "'8 trials and 10 reboots on 2 hosts' in runs['results'][0]['stdout']"
          - "'sidelab' not in before"
