/* Two instructions for regular expressions, which test characters against a table and not one instruction at a time.

   `search` skips to the next place at which a match can begin. It is followed by `search_next`, at which a failed
   attempt resumes.

   `repeat` is a greedy loop over one character, such as `\d+` or `[^,]*`. It is followed by that character's own
   instruction, and by `give_back`, at which backtracking resumes. It leaves one state on the stack however far it gets. */

/* A bit for each of the first 256 characters. */
#define RE_TABLE_BYTES 32

/* Operands, as offsets from the byte after the opcode. */
#define RE_SEARCH_FLAGS 0
#define RE_SEARCH_TABLE 1
#define RE_SEARCH_BYTES (RE_SEARCH_TABLE + RE_TABLE_BYTES)
#define RE_REPEAT_MIN 0
#define RE_REPEAT_MAX 4
#define RE_REPEAT_ATOM_BYTES 8
#define RE_REPEAT_TABLE 12
#define RE_REPEAT_BYTES (RE_REPEAT_TABLE + RE_TABLE_BYTES)

/* Where else a match can begin than at a character of the table. */
#define RE_BEGINS_AT_START 1
#define RE_BEGINS_AT_END 2
#define RE_BEGINS_AT_WIDE 4
/* Unless this is set, the expression is anchored. */
#define RE_BEGINS_LATER 8

/* How many instructions are followed in search of the first characters. This also bounds the recursion. */
#define RE_BEGINNING_STEPS 400

static bool is_line_terminator(uint32_t c);

static inline bool re_table_has(const uint8_t *table, uint32_t c)
{
    return table[c >> 3] >> (c & 7) & 1;
}

/* The length of an instruction that takes one character, or else 0. */
static int re_atom_bytes(const uint8_t *atom)
{
    switch (*atom) {
    case REOP_char: case REOP_char_i: case REOP_char32: case REOP_char32_i:
    case REOP_dot: case REOP_any: case REOP_space: case REOP_not_space:
        return reopcode_info[*atom].size;
    case REOP_range: case REOP_range_i:
        return 3 + 4 * get_u16(atom + 1);
    case REOP_range32: case REOP_range32_i:
        return 3 + 8 * get_u16(atom + 1);
    default:
        return 0;
    }
}

static bool re_ranges_have(const uint8_t *ranges, int count, bool are_long, uint32_t c)
{
    int first = 0, last = count - 1;

    while (first <= last) {
        int middle = (first + last) / 2;
        uint32_t low = are_long ? get_u32(ranges + 8 * middle) : get_u16(ranges + 4 * middle);
        uint32_t high = are_long ? get_u32(ranges + 8 * middle + 4) : get_u16(ranges + 4 * middle + 2);
        /* A short range that ends at 0xffff has no end. */
        if (c < low)
            last = middle - 1;
        else if (c > high && (are_long || high != 0xffff))
            first = middle + 1;
        else
            return true;
    }
    return false;
}

static bool re_atom_has(const uint8_t *atom, uint32_t c, bool is_unicode)
{
    if (*atom == REOP_char_i || *atom == REOP_char32_i || *atom == REOP_range_i || *atom == REOP_range32_i)
        c = lre_canonicalize(c, is_unicode);
    switch (*atom) {
    case REOP_char: case REOP_char_i:
        return c == get_u16(atom + 1);
    case REOP_char32: case REOP_char32_i:
        return c == get_u32(atom + 1);
    case REOP_dot:
        return !is_line_terminator(c);
    case REOP_any:
        return true;
    case REOP_space: case REOP_not_space:
        return !lre_is_space(c) == (*atom == REOP_not_space);
    default:
        return re_ranges_have(atom + 3, get_u16(atom + 1), *atom == REOP_range32 || *atom == REOP_range32_i, c);
    }
}

static void re_table_add_range(uint8_t *table, uint32_t low, uint32_t high)
{
    high = min_uint32(high, 255);
    for (uint32_t byte = low / 8; byte <= high / 8 && low <= high; byte++)
        table[byte] |= (byte == low / 8 ? 0xff << low % 8 : 0xff) & (byte == high / 8 ? 0xff >> (7 - high % 8) : 0xff);
}

static void re_table_add_all(uint8_t *table, const uint8_t *other)
{
    for (int i = 0; i < RE_TABLE_BYTES; i++)
        table[i] |= other[i];
}

/* Makes a table of characters in their canonical case into one of all their cases. */
static void re_table_add_cases(uint8_t *table, const uint8_t *atom, bool is_unicode)
{
    /* The letters of Latin-1 whose other case is beyond it, or that have none. */
    static const uint8_t irregular[] = { 0xb5, 0xdf, 0xff };
    /* The bits of A to Z, and of the accented capitals, in the two runs of 32 characters that have them. */
    static const struct { int byte; uint32_t capitals; } runs[] = { { 0x40 / 8, 0x07fffffe }, { 0xc0 / 8, 0x7f7fffff } };

    for (size_t i = 0; i < countof(runs); i++) {
        uint8_t *upper = table + runs[i].byte, *lower = upper + 4;
        uint32_t letters = runs[i].capitals, present = get_u32(is_unicode ? lower : upper) & letters;
        put_u32(upper, (get_u32(upper) & ~letters) | present);
        put_u32(lower, (get_u32(lower) & ~letters) | present);
    }
    for (size_t i = 0; i < countof(irregular); i++) {
        uint8_t c = irregular[i];
        table[c >> 3] = (table[c >> 3] & ~(1 << (c & 7))) | re_atom_has(atom, c, is_unicode) << (c & 7);
    }
}

/* Fills a table with the characters that an instruction takes. */
static void re_table_of_atom(uint8_t *table, const uint8_t *atom, bool is_unicode)
{
    memset(table, 0, RE_TABLE_BYTES);
    if (*atom == REOP_char || *atom == REOP_char_i) {
        re_table_add_range(table, get_u16(atom + 1), get_u16(atom + 1));
    } else if (*atom == REOP_range || *atom == REOP_range_i) {
        for (const uint8_t *range = atom + 3; range < atom + re_atom_bytes(atom); range += 4)
            re_table_add_range(table, get_u16(range), get_u16(range + 2));
    } else {
        for (uint32_t c = 0; c < 256; c++)
            table[c >> 3] |= re_atom_has(atom, c, is_unicode) << (c & 7);
    }
    if (*atom == REOP_char_i || *atom == REOP_range_i)
        re_table_add_cases(table, atom, is_unicode);
}

/* Makes the code from `start` on a `repeat`, if it takes one character. Says whether it did. */
static bool re_emit_repeat(REParseState *s, int start, uint32_t min, uint32_t max)
{
    int atom_bytes = s->byte_code.size - start;
    uint8_t *operands;

    if (dbuf_error(&s->byte_code) || atom_bytes == 0 || re_atom_bytes(s->byte_code.buf + start) != atom_bytes ||
        dbuf_insert(&s->byte_code, start, 1 + RE_REPEAT_BYTES))
        return false;
    s->byte_code.buf[start] = REOP_repeat;
    operands = s->byte_code.buf + start + 1;
    put_u32(operands + RE_REPEAT_MIN, min);
    put_u32(operands + RE_REPEAT_MAX, max);
    put_u32(operands + RE_REPEAT_ATOM_BYTES, atom_bytes);
    re_table_of_atom(operands + RE_REPEAT_TABLE, operands + RE_REPEAT_BYTES, s->is_unicode);
    re_emit_op_u8(s, REOP_give_back, 0);
    return true;
}

/* Adds to the operands of `search` all that the code at `pc` can begin with. Gives false if that is not known. */
static bool re_add_beginnings(uint8_t *search, const uint8_t *pc, bool is_unicode, int *steps)
{
    while (--*steps > 0) {
        const uint8_t *next = pc + reopcode_info[*pc].size, *atom = *pc == REOP_repeat ? next : pc;
        if (re_atom_bytes(atom) > 0) {
            uint8_t table[RE_TABLE_BYTES];
            if (*pc != REOP_repeat)
                re_table_of_atom(table, atom, is_unicode);
            re_table_add_all(search + RE_SEARCH_TABLE, *pc == REOP_repeat ? pc + 1 + RE_REPEAT_TABLE : table);
            search[RE_SEARCH_FLAGS] |= RE_BEGINS_LATER;
            if (*atom != REOP_char || get_u16(atom + 1) > 0xff)
                search[RE_SEARCH_FLAGS] |= RE_BEGINS_AT_WIDE;
            if (*pc != REOP_repeat || get_u32(pc + 1 + RE_REPEAT_MIN) > 0)
                return true;
            pc = atom + re_atom_bytes(atom);
            continue;
        }
        switch (*pc) {
        case REOP_line_start:
            search[RE_SEARCH_FLAGS] |= RE_BEGINS_AT_START;
            return true;
        case REOP_split_goto_first: case REOP_split_next_first:
            if (!re_add_beginnings(search, next, is_unicode, steps))
                return false;
            /* fall through */
        case REOP_goto:
        /* An assertion only takes places away, so it is passed over. */
        case REOP_lookahead: case REOP_negative_lookahead:
            pc = next + (int32_t)get_u32(pc + 1);
            break;
        case REOP_line_start_m: case REOP_line_end: case REOP_line_end_m:
        case REOP_word_boundary: case REOP_word_boundary_i: case REOP_not_word_boundary: case REOP_not_word_boundary_i:
        case REOP_save_start: case REOP_save_end: case REOP_save_reset:
        case REOP_set_i32: case REOP_set_char_pos: case REOP_give_back:
            pc = next;
            break;
        default:
            return false;
        }
    }
    return false;
}

/* Fills in the `search` with which a compiled expression starts. */
static void re_finish_search(uint8_t *code, bool is_unicode)
{
    uint8_t *search = code + 1;
    int steps = RE_BEGINNING_STEPS;

    if (!re_add_beginnings(search, search + RE_SEARCH_BYTES + 1, is_unicode, &steps))
        memset(search, 0xff, RE_SEARCH_BYTES);
}
