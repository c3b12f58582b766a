---
- name: stock | Check the running state against the stock state
  sidelab.fleet.prove:
    stock: "{{ proof_stock }}"
    boot: "{{ proof_boot }}"
  become: "{{ proof_boot | bool and survey_login['needs_become'] | default(true) }}"
  register: proof_result
