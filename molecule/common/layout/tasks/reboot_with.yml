---
- name: Change the guest's hardware for its next boots
  ansible.builtin.copy:
    content: "{{ layout_hardware | to_json }}"
    dest: "{{ site_dir }}/{{ inventory_hostname }}.hardware.json"
    mode: "0644"
  delegate_to: localhost

- name: Reboot
  ansible.builtin.include_role:
    name: sidelab.fleet.reboot
