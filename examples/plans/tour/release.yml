- name: Release
  hosts: all
  gather_facts: false
  vars:
    home: "{{ root }}/{{ inventory_hostname }}"
  tasks:
    - name: Check the version
      assert:
        that: version is version('2.0', '>=')
    - name: Make the service's folder
      file:
        path: "{{ home }}"
        state: directory
        mode: "0755"
    - name: Install the release
      copy:
        dest: "{{ home }}/VERSION"
        content: "{{ version }}\n"
        mode: "0644"
    - name: Configure the web server
      copy:
        dest: "{{ home }}/web.conf"
        content: "listen 8080\n"
        mode: "0644"
      when: "'web' in group_names"
    - name: Configure the queue
      copy:
        dest: "{{ home }}/queue.conf"
        content: "workers 4\n"
        mode: "0644"
      when: "'workers' in group_names"
    - name: Look at what is installed
      stat:
        path: "{{ home }}/VERSION"
