---
- name: Verify
  hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    - name: Check the per-process report
      ansible.builtin.assert:
        that:
          - report['hosts'] | map(attribute='host') | sort == ['one', 'three', 'two']
          - report['hosts'] | map(attribute='status') | unique == ['stock']
          - report['gaps'] == []
          - compared | map(attribute='host') | unique | length == 3
          - compared | map(attribute='workload') | unique == ['context_switch', 'own']
          - compared | map(attribute='trials') | unique == [2]
          - compared | selectattr('ci_low_pct', 'none') | list == []
          - compared | selectattr('same_state_as') | list == ([] if kernel_has_a_control else compared)
      vars:
        report: "{{ lookup('ansible.builtin.file', sidelab_reports_dir ~ '/per-process/overhead.json') | from_json }}"
        compared: "{{ report['rows'] | rejectattr('verdict', 'eq', 'baseline') }}"
