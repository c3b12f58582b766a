---
- name: Apply a config, install a kernel, audit and revert
  hosts: guests
  gather_facts: false
  vars:
    options: nosmt
    own_files: "{{ lookup('ansible.builtin.file', playbook_dir ~ '/own-files') }}"
  tasks:
    - name: Prepare the layout
      ansible.builtin.raw: "{{ lookup('ansible.builtin.file', project ~ '/molecule/' ~ apply_prepare) }}"
      changed_when: true
      when: apply_prepare is defined

    - name: Remove the newer kernel, to install it again later
      ansible.builtin.raw: DEBIAN_FRONTEND=noninteractive dpkg --purge $(dpkg-query -Wf '${Package} ' 'linux-image-6.12*') && uname -r
      changed_when: true
      register: removed

    - name: Reboot into the older one
      ansible.builtin.include_role:
        name: sidelab.fleet.reboot
      when: apply_prepare is defined or removed['stdout_lines'][-1].startswith('6.12')

    - name: Look at the guest's own files
      ansible.builtin.raw: "{{ own_files }}"
      changed_when: false
      register: before

    - name: Apply a config that panics
      ansible.builtin.include_tasks: tasks/play.yml
      vars: {playbook: apply, options: init=/bin/false panic=1, succeeds: false, says: "NOT CHANGED: its trial boot failed"}

    - name: Check that it was not written
      ansible.builtin.raw: "{{ own_files }}"
      changed_when: false
      register: after
      failed_when: after['stdout'] != before['stdout']

    - name: Apply nosmt
      ansible.builtin.include_tasks: tasks/play.yml
      vars: {playbook: apply, says: "applied, and proven in its default boot"}

    - name: Check that it holds after a reboot
      ansible.builtin.include_tasks: tasks/reboot.yml
      vars: {release: "6.1"}

    - name: Install the newer kernel
      ansible.builtin.raw: DEBIAN_FRONTEND=noninteractive dpkg --install /root/kernel.deb
      changed_when: true

    - name: Check that it holds under that kernel
      ansible.builtin.include_tasks: tasks/reboot.yml
      vars: {release: "6.12"}

    - name: Apply it again, which changes nothing
      ansible.builtin.include_tasks: tasks/play.yml
      vars: {playbook: apply, says: as desired already}

    - name: Audit it
      ansible.builtin.include_tasks: tasks/play.yml
      vars: {playbook: audit, says: ": as desired"}

    - name: Revert it
      ansible.builtin.include_tasks: tasks/play.yml
      vars: {playbook: revert, says: back to its own settings}

    - name: Check that the guest's own files are as before, byte for byte
      ansible.builtin.raw: "{{ own_files }}"
      changed_when: false
      register: after
      failed_when: after['stdout'] != before['stdout'] or '/etc/default/grub' not in after['stdout']

    - name: Check that SMT is on, and that no boot file has the option
      ansible.builtin.raw: grep -x 1 /sys/devices/system/cpu/smt/active && ! grep -rIsw nosmt /boot --include='*.c[of]*' --include=grubenv
      changed_when: false
