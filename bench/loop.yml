- hosts: fleet
  become: true
  gather_facts: false
  tasks:
    - ansible.builtin.file: {path: "/srv/items/{{ item }}", state: directory, mode: "0755"}
      loop: "{{ range(count | int) | list }}"
