---
# raw, because a module costs many seconds under emulation.
- name: Take the guest's fingerprint
  ansible.builtin.raw: "{{ lookup('ansible.builtin.file', project ~ '/molecule/common/fingerprint') }}"
  become: "{{ ansible_user is defined }}"
  changed_when: false
  register: fingerprint
