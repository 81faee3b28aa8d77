# SPDX-License-Identifier: GPL-2.0
"""The manual's commands work. test_shipping.py runs those that install."""

import subprocess

import manual
from lab import host, nfs, tools
from lab.trace import TRACEFS
from marks import ours_alone


@ours_alone
def test_setting_up_and_mounting(pair):
    client, server = pair.ours
    manual.name_the_server(client, server)
    client.run("rdma link delete rxe0\n" + manual.commands("soft-roce"))
    for name in "mount", "mount-ipv6":
        client.run(manual.commands(name))
        client.run(f"echo {name} >>/mnt/f; umount /mnt")
    assert server.get(f"{nfs.EXPORT}/export/f") == b"mount\nmount-ipv6\n"


@ours_alone
def test_recording_errors_alone(pair):
    client = pair.client
    script = manual.commands("record-errors").rstrip()
    enabled = client.run(f"cd /tmp; {script} cat {TRACEFS}/set_event")
    assert "rpcrdma:xprtrdma_err_chunk" in enabled
    assert "rpcrdma:svcrdma_decode_parse_err" in enabled
    assert "rpcrdma:xprtrdma_call" not in enabled


def make(*arguments):
    return subprocess.run(["make", "-s", "-C", host.CHECKOUT, *arguments],
                          capture_output=True, text=True)


def test_missing_headers_get_one_message(tmp_path):
    result = make(f"KDIR={tmp_path}")
    line, = result.stderr.splitlines()
    assert result.returncode and f"No kernel headers in {tmp_path}" in line


def test_a_kernel_that_is_too_old_gets_one_message(tmp_path):
    result = make("KERNELRELEASE=5.10", "src=.", f"srctree={tmp_path}")
    line, = result.stderr.splitlines()
    assert result.returncode and "Linux 5.10 is too old" in line


def test_the_graft_refuses_what_is_not_a_kernel(tmp_path):
    result = make("graft", f"TREE={tmp_path}")
    assert result.returncode and "not the source of Linux" in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_the_tools_install_and_uninstall_below_a_prefix(tmp_path):
    def files():
        return sorted(str(path.relative_to(stage / "opt/x"))
                      for path in stage.rglob("*") if path.is_file())

    stage = tmp_path / "a stage"
    where = f"DESTDIR={stage}", "PREFIX=/opt/x", f"O={tools.build()}"
    assert make("tools_install", *where).returncode == 0
    assert files() == ["bin/rdmatrace",
                       "lib/traceevent/plugins/plugin_hfi1.so",
                       "lib/traceevent/plugins/plugin_rpcrdma.so",
                       "share/bash-completion/completions/rdmatrace",
                       "share/man/man1/rdmatrace.1"]
    assert make("tools_uninstall", *where).returncode == 0
    assert files() == []
