# stock: nginx
- name: A proxy with three sites
  hosts: fleet
  become: true
  vars:
    sites: {shop: 8001, wiki: 8002, mail: 8003}
  handlers:
    - name: Reload nginx
      ansible.builtin.service: {name: nginx, state: reloaded}
  tasks:
    - name: Install nginx
      ansible.builtin.apt: {name: nginx, cache_valid_time: 3600}
    - name: List the packages
      ansible.builtin.package_facts:
    - name: Describe the sites
      ansible.builtin.copy:
        dest: /etc/nginx/sites-available/{{ item.key }}
        mode: "0644"
        content: |
          # For nginx {{ ansible_facts.packages.nginx[0].version }}
          server {
              server_name {{ item.key }}.example.test;
              location / { proxy_pass http://127.0.0.1:{{ item.value }}; }
          }
      loop: "{{ sites | dict2items }}"
      notify: Reload nginx
    - name: Enable the sites
      ansible.builtin.file:
        src: ../sites-available/{{ item }}
        dest: /etc/nginx/sites-enabled/{{ item }}
        state: link
      loop: "{{ sites | list }}"
      notify: Reload nginx
    - name: Find the enabled sites
      ansible.builtin.find: {paths: /etc/nginx/sites-enabled, file_type: link}
      register: enabled
    - name: Disable all others
      ansible.builtin.file: {path: "{{ item }}", state: absent}
      loop: "{{ enabled.files | map(attribute='path') | sort }}"
      when: item | basename not in sites
      notify: Reload nginx
    - name: Check the configuration
      ansible.builtin.command: nginx -t
      changed_when: false
    - name: Run nginx
      ansible.builtin.service: {name: nginx, state: started, enabled: true}
