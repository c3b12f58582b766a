---
- name: Verify
  hosts: guests
  gather_facts: false
  vars:
    run_dir: "{{ sidelab_reports_dir }}/lab"
    report: "{{ lookup('ansible.builtin.file', run_dir ~ '/overhead.json') | from_json }}"
    rows: "{{ report['rows'] | selectattr('primary') | selectattr('host', 'eq', inventory_hostname) }}"
    gaps: "{{ report['gaps'] | selectattr('host', 'eq', inventory_hostname) }}"
    trial: "{{ lookup('ansible.builtin.file', run_dir ~ '/hosts/' ~ inventory_hostname ~ '/trials/r001-c01.json') | from_json }}"
    console: "{{ site_dir }}/{{ inventory_hostname }}.console.log"
  tasks:
    - name: Check that every guest ended stock
      ansible.builtin.assert:
        that: report['hosts'] | map(attribute='status') == ['stock'] * groups['guests'] | length

    - name: Check that the options took effect, and that TuneD's did not leak
      ansible.builtin.assert:
        that:
          - (rows | items2dict('config', 'trials'))['Full'] == 1
          - trial['before']['online_cpus'] == 1
          - "'nospectre_v1' not in trial['before']['cmdline']"

    - name: Check that the panic gave a reason and no number
      ansible.builtin.assert:
        that:
          - gaps | map(attribute='config') | unique == ['Panics']
          - "'lacks init=/bin/false' in gaps[0]['reason']"

    - name: Check that it was a panic, and not an entry that the loader ignored
      ansible.builtin.command: grep -aq 'Kernel panic.*kill init' {{ console }}
      delegate_to: localhost
      changed_when: false
