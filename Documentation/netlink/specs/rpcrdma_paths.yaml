# SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note

name: rpcrdma-paths
protocol: genetlink
uapi-header: linux/rpcrdma_paths.h

doc: |
  The RPC-over-RDMA client's groups of paths, in the network namespace of the
  socket that asks. An address has 16 bytes; IPv4 is given as ::ffff:a.b.c.d.

definitions:
  -
    name: max-paths
    type: const
    value: 64
    doc: In one group.
  -
    name: max-groups
    type: const
    value: 1024
    doc: In one network namespace.
  -
    name: move
    type: enum
    doc: Where NFSv3 and NFSv4.0 calls may be sent again that must not run twice.
    entries:
      -
        name: safe
        doc: Only where the server shows that it recognises the client.
      -
        name: same-server
        doc: Also to any remote address, as long as the local one stays.
      -
        name: always
        doc: Anywhere.
  -
    name: health
    type: enum
    entries:
      -
        name: up
        doc: No failure is known.
      -
        name: held
        doc: It works, but has flapped, and is used only if no other does.
      -
        name: down

attribute-sets:
  -
    name: group
    attributes:
      -
        name: server
        type: binary
        doc: The address that mounts name.
      -
        name: tos
        type: u8
        doc: The traffic class. Absent for the device's default.
      -
        name: move
        type: u32
        enum: move
      -
        name: path
        type: nest
        nested-attributes: path
        multi-attr: true
  -
    name: path
    doc: Only the first three can be set.
    attributes:
      -
        name: local
        type: binary
      -
        name: remote
        type: binary
      -
        name: drained
        type: flag
        doc: Use it only if no other path works.
      -
        name: health
        type: u32
        enum: health
      -
        name: age-ns
        type: u64
        doc: The time since it went down, came up or was added.
      -
        name: cause
        type: string
        doc: One word for the last failure. Absent if there was none.
      -
        name: reason
        type: string
        doc: The same failure, in words for people.
      -
        name: transports
        type: u32
        doc: Those that use it.
      -
        name: bytes-sent
        type: u64
      -
        name: bytes-received
        type: u64
      -
        name: failures
        type: u64
        doc: Times that it has gone down.
      -
        name: denials
        type: u64
        doc: Times that the server refused a call, as it does for an unknown host.
      -
        name: failovers
        type: u64
        doc: Times that a transport with calls waiting has left it for another.
      -
        name: last-failover-ns
        type: u64
        doc: How long the calls of the latest of those were held up.
      -
        name: pad
        type: pad
      -
        name: admitted
        type: flag
        doc: The server has answered a call on it, and has refused none since.

operations:
  list:
    -
      name: group-get
      doc: List the groups, with one message for each path.
      attribute-set: group
      dump:
        reply:
          attributes: [server, tos, move, path]
    -
      name: group-set
      doc: Add or replace a group. A path that stays keeps its connections.
      attribute-set: group
      flags: [admin-perm]
      do:
        request:
          attributes: [server, tos, move, path]
    -
      name: group-del
      doc: Delete a group. Its transports go back to their mounts' address.
      attribute-set: group
      flags: [admin-perm]
      do:
        request:
          attributes: [server]
