---
- name: Look at the guest
  ansible.builtin.import_tasks: take_fingerprint.yml

- name: Keep what it looked like
  ansible.builtin.set_fact:
    before: "{{ fingerprint['stdout'] | trim }}"
