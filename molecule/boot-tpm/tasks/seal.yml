---
- name: Seal the key to register {{ item[0] }}
  ansible.builtin.raw: seal-key {{ item[0] }} && sed -i 's/ luks.*/ {{ item[1] }}/' /etc/crypttab
  changed_when: true

- name: Plan a run
  ansible.builtin.include_tasks: "{{ project }}/molecule/common/layout/tasks/expect_refusal.yml"
  vars:
    layout_reason: is sealed to TPM register {{ item[0] }}
