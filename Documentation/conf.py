# SPDX-License-Identifier: GPL-2.0

project = "NFS over RDMA for Linux"
exclude_patterns = ["output"]
highlight_language = "none"
html_show_copyright = False
