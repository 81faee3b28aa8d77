// SPDX-License-Identifier: GPL-2.0
/*
 * The text of the ibhdr events, which programs written for hfi1 parse.
 */

#include "softhfi/wire.h"

#include "property.h"

static const u8 counting[] = {
	1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14,
	15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28,
};

static const char *text_of(int etype, const struct softhfi_header *header, const u8 *ehdrs,
			   u32 hlen)
{
	static char text[SOFTHFI_TEXT_SIZE];

	softhfi_wire_text(text, etype, header, ehdrs, hlen);
	return text;
}

static void a_9b_line_is_labelled_by_its_direction(void **state)
{
	const struct softhfi_header header = {
		.len = 7, .sc = 3, .dlid = 2, .slid = 1, .lnh = 2, .sl = 4, .opcode = SOFTHFI_ACK,
		.mig = 1, .pkey = 0xffff, .becn = 1, .qpn = 0x12, .psn = 0x100,
	};
	const u8 aeth[] = { 0x1f, 0, 0, 1 };

	assert_string_equal(text_of(SOFTHFI_OUTPUT, &header, aeth, 4),
			    "(9B) len:7 sc:3 dlid:0x0002 slid:0x0001 lnh:2,LRH_BTH lver:0 sl:4 op:0x11,RC_ACKNOWLEDGE se:0 m:1 pad:0 tver:0 pkey:0xffff f:0 b:1 qpn:0x000012 a:0 psn:0x00000100 hlen:4 aeth syn:0x1f ACK msn:0x00000001");
	assert_memory_equal(text_of(SOFTHFI_ETYPE_IB, &header, aeth, 4), "(IB) len:7 ", 11);
}

static void a_16b_line_without_extended_headers_ends_in_a_space(void **state)
{
	const struct softhfi_header header = {
		.len = 6, .sc = 17, .dlid = 0x10002, .slid = 0x10001, .age = 8, .fecn = 1, .l2 = 2,
		.l4 = 9, .rc = 5, .pkey = 0x8001, .entropy = 0xab, .opcode = SOFTHFI_SEND_ONLY,
		.se = 1, .pad = 7, .qpn = 3, .ack = 1, .psn = 0x7fffffff,
	};

	assert_string_equal(text_of(SOFTHFI_ETYPE_BYPASS, &header, NULL, 0),
			    "(16B) len:6 sc:17 dlid:0x10002 slid:0x10001 age:8 becn:0 fecn:1 l4:9 rc:5 sc:17 pkey:0x8001 entropy:0x00ab op:0x04,RC_SEND_ONLY se:1 m:0 pad:7 tver:0 qpn:0x000003 a:1 psn:0x7fffffff hlen:0 ");
}

static void a_management_packet_has_no_bth(void **state)
{
	const struct softhfi_header header = {
		.len = 36, .dlid = 0x10002, .slid = 0x10001, .l4 = 8, .pkey = 0xffff,
		.dest_qpn = 1, .src_qpn = 2,
	};

	assert_string_equal(text_of(SOFTHFI_OUTPUT, &header, counting, 16),
			    "(16B) len:36 sc:0 dlid:0x10002 slid:0x10001 age:0 becn:0 fecn:0 l4:8 rc:0 sc:0 pkey:0xffff entropy:0x0000 op:0x64,UD_SEND_ONLY dest_qpn:0x000001 src_qpn:0x000002 hlen:16 mgmt pkt");
}

static void assert_extended(u8 opcode, const u8 *ehdrs, u32 hlen, const char *expected)
{
	const struct softhfi_header header = { .opcode = opcode };
	const char *rest = strstr(text_of(SOFTHFI_OUTPUT, &header, ehdrs, hlen), "hlen:");

	assert_string_equal(strchr(rest, ' ') + 1, expected);
}

static void each_extended_header_has_its_text(void **state)
{
	assert_extended(SOFTHFI_SEND_LAST_IMM, (u8[]){ 0xff, 0xff, 0xff, 0xfe }, 4, "imm:-2");
	assert_extended(SOFTHFI_SEND_ONLY_INV, counting, 4, "ieth rkey:0x01020304");
	assert_extended(SOFTHFI_WRITE_ONLY_IMM, counting, 20,
			"reth vaddr:0x0102030405060708 rkey:0x090a0b0c dlen:0x0d0e0f10 imm:286397204");
	assert_extended(SOFTHFI_FETCH_ADD, counting, 28,
			"vaddr:0x102030405060708 rkey:0x090a0b0c sdata:d0e0f1011121314 cdata:15161718191a1b1c");
	assert_extended(SOFTHFI_ATOMIC_ACK, counting, 12,
			"aeth syn:0x01 ACK msn:0x00020304 origdata:5060708090a0b0c");
	assert_extended(SOFTHFI_ACK, (u8[4]) { 0x2c }, 4, "aeth syn:0x2c RNRNAK msn:0x00000000");
	assert_extended(SOFTHFI_ACK, (u8[4]) { 0x62 }, 4, "aeth syn:0x62 NAK msn:0x00000000");
	assert_extended(SOFTHFI_ACK, (u8[4]) { 0x40 }, 4, "aeth syn:0x40  msn:0x00000000");
	assert_extended(SOFTHFI_UD_SEND, counting, 8,
			"deth qkey:0x01020304 sqpn:0x060708 entropy:0x05");
	assert_extended(SOFTHFI_UD_SEND_IMM, counting, 12, "deth qkey:0x01020304 sqpn:0x060708");
}

static void what_a_record_lacks_is_a_question_mark(void **state)
{
	assert_extended(SOFTHFI_READ_REQUEST, counting, 8,
			"reth vaddr:0x0102030405060708 rkey:0x? dlen:0x?");
	assert_extended(SOFTHFI_UD_SEND, NULL, 0, "deth qkey:0x? sqpn:0x? entropy:0x?");
}

static void assert_named(u8 opcode, const char *expected)
{
	const struct softhfi_header header = { .opcode = opcode };

	assert_non_null(strstr(text_of(SOFTHFI_OUTPUT, &header, NULL, 0), expected));
}

static void opcodes_that_only_hfi1_sends_are_named(void **state)
{
	assert_named(0x2b, " op:0x2b,UC_RDMA_WRITE_ONLY_WITH_IMMEDIATE ");
	assert_named(0x2c, " op:0x2c,0x2c ");
	assert_named(0x80, " op:0x80,CNP ");
	assert_named(0xe7, " op:0xe7,TID_RDMA_ACK ");
	assert_named(0xe8, " op:0xe8,0xe8 ");
}

static void any_record_gives_a_whole_printable_line(void)
{
	struct softhfi_header *header = draw_bytes(sizeof(*header));
	u32 hlen = draw(0, 40);
	u8 *ehdrs = draw_bytes(hlen);
	const char *text = text_of((int)draw(0, 6) - 1, header, ehdrs, hlen);

	assert_in_range(strlen(text), 1, SOFTHFI_TEXT_SIZE - 2);
	assert_non_null(strstr(text, " hlen:"));
	for (; *text; text++)
		assert_in_range(*text, ' ', '~');
	free(ehdrs);
	free(header);
}

int main(void)
{
	const struct CMUnitTest packet_text_tests[] = {
		cmocka_unit_test(a_9b_line_is_labelled_by_its_direction),
		cmocka_unit_test(a_16b_line_without_extended_headers_ends_in_a_space),
		cmocka_unit_test(a_management_packet_has_no_bth),
		cmocka_unit_test(each_extended_header_has_its_text),
		cmocka_unit_test(what_a_record_lacks_is_a_question_mark),
		cmocka_unit_test(opcodes_that_only_hfi1_sends_are_named),
		property(any_record_gives_a_whole_printable_line),
	};

	return cmocka_run_group_tests(packet_text_tests, NULL, NULL);
}
