---
- name: Verify
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    run_dir: "{{ sidelab_reports_dir }}/lab"
    report: "{{ lookup('ansible.builtin.file', run_dir ~ '/overhead.json') | from_json }}"
    ladder: "{{ report['rows'] | selectattr('primary') | selectattr('host', 'eq', 'guarded') | selectattr('workload', 'eq', 'syscall') }}"
    mitigated: "{{ lookup('ansible.builtin.file', run_dir ~ '/hosts/awkward/trials/r001-c02.json') | from_json }}"
  tasks:
    - name: Check that consent was all it took to get the cyberus table
      ansible.builtin.assert:
        that:
          - report['hosts'] | map(attribute='status') == ['stock', 'stock']
          - ladder | map(attribute='config') == names
          - ladder | map(attribute='trials') | unique == [1]
      vars:
        names: [No mitigations, Spectre & Meltdown, + ZombieLoad, + TAA, + NOSMT, Stock]

    - name: Check that the stock line's mitigations=off did not leak
      ansible.builtin.assert:
        that:
          - "'mitigations=off' not in mitigated['before']['cmdline']"
          - "mitigated['before']['vulnerabilities']['meltdown'] == 'Mitigation: PTI'"

    - name: Check that the only gap is the option that the kernel ignored
      ansible.builtin.assert:
        that:
          - report['gaps'] | map(attribute='config') | unique == ['Ignored']
          - "'did not take effect: meltdown' in report['gaps'][0]['reason']"
