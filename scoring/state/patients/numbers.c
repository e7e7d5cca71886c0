#include "scoring/state/patients/numbers.h"

#include "base/hash.h"
#include "parsers/scan.h"

/* Past this many, an authority is taken to be one that ADT uses. */
enum { MOST_AUTHORITIES = 500 };

struct known_authority {
    struct authority authority;
    bool used_by_adt;
};

struct authorities {
    struct record record;
    struct {
        struct known_authority *items;
        size_t count, capacity;
    } known;
    uint32_t padded_lengths;
};

#define IN(type, member) offsetof(struct type, member)

static const struct field holder_fields[] = {
    [0] = {FIELD_INT64, IN(holder, check)},        [1] = {FIELD_HASH, IN(holder, authority.name)},
    [2] = {FIELD_HASH, IN(holder, authority.oid)}, [3] = {FIELD_HASH, IN(holder, type)},
    [4] = {FIELD_INT64, IN(holder, patient_key)},  [5] = {FIELD_INT64, IN(holder, shared_with)},
    [6] = {FIELD_BOOL, IN(holder, is_read)},       [7] = {FIELD_BOOL, IN(holder, is_former)},
};
static const struct field authority_fields[] = {
    [0] = {FIELD_HASH, IN(known_authority, authority.name)},
    [1] = {FIELD_HASH, IN(known_authority, authority.oid)},
    [2] = {FIELD_BOOL, IN(known_authority, used_by_adt)},
};
static const struct layout holder_layout = LAYOUT(struct holder, holder_fields);
static const struct layout authority_layout = LAYOUT(struct known_authority, authority_fields);

static const struct field numbers_fields[] = {
    [0] = {FIELD_LIST, IN(numbers, holders), .item = &holder_layout},
};
static const struct field authorities_fields[] = {
    [0] = {FIELD_LIST, IN(authorities, known), .item = &authority_layout},
    [1] = {FIELD_HASH, IN(authorities, padded_lengths)},
};
static const struct record_class numbers_class = {RECORD_NUMBERS,
                                                  LAYOUT(struct numbers, numbers_fields)};
static const struct record_class authorities_class = {
    RECORD_AUTHORITIES, LAYOUT(struct authorities, authorities_fields)};

struct numbers *numbers_load(struct workspace *workspace, struct text number)
{
    return workspace_load(workspace, -1 - (int64_t)(hash_text(number, 0) >> 1), &numbers_class);
}

struct numbers *numbers_load_visit(struct workspace *workspace, struct text number)
{
    return workspace_load(workspace, -1 - (int64_t)(hash_text(number, 2) >> 1), &numbers_class);
}

static uint32_t hash_any_case(struct text text)
{
    char capitals[LONGEST_IDENTIFIER];
    size_t length = LESSER(text.length, sizeof capitals);

    for (size_t i = 0; i < length; i++)
        capitals[i] = char_upper(text.at[i]);
    return length ? (uint32_t)hash_text((struct text){capitals, length}, 0) | 1 : 0;
}

struct holder holder_for(struct patient_number id)
{
    return (struct holder){hash_text(id.number, 1),
                           {hash_any_case(id.authority), hash_any_case(id.oid)},
                           hash_any_case(id.type)};
}

struct holder *numbers_add(struct workspace *workspace, struct patient_number id, int64_t key)
{
    struct numbers *numbers = numbers_load(workspace, id.number);
    struct holder holder = holder_for(id);

    holder.patient_key = key;
    ARENA_APPEND(&workspace->arena, &numbers->holders, holder);
    numbers->record.changed = true;
    numbers->record.deleted = false;
    return &numbers->holders.items[numbers->holders.count - 1];
}

void numbers_remove(struct workspace *workspace, struct patient_number id, int64_t key)
{
    struct numbers *numbers = numbers_load(workspace, id.number);
    struct holder removed = holder_for(id);
    size_t kept = 0;

    for (size_t i = 0; i < numbers->holders.count; i++) {
        const struct holder *holder = &numbers->holders.items[i];

        if (holder->patient_key != key || !authority_is_same(holder->authority, removed.authority))
            numbers->holders.items[kept++] = *holder;
    }
    numbers->holders.count = kept;
    numbers->record.changed = true;
    numbers->record.deleted = kept == 0;
}

/* An authority that has no name goes by its OID, so a name can be one. */
bool authority_is_same(struct authority a, struct authority b)
{
    if (a.oid && b.oid)
        return a.oid == b.oid;
    return a.name == b.name || (a.oid && a.oid == b.name) || (b.oid && b.oid == a.name);
}

bool patient_number_is_same(struct patient_number a, struct patient_number b)
{
    return text_equal(a.number, b.number) &&
           (!a.type.length || !b.type.length || text_equal(a.type, b.type)) &&
           ((!a.oid.length && !b.oid.length)
                ? text_equal_any_case(a.authority, b.authority)
                : authority_is_same(holder_for(a).authority, holder_for(b).authority));
}

static struct authorities *load_authorities(struct workspace *workspace)
{
    return workspace_load(workspace, KEY_AUTHORITIES, &authorities_class);
}

void authorities_note(struct workspace *workspace, struct authority authority, bool by_adt)
{
    struct authorities *all = load_authorities(workspace);

    for (size_t i = 0; i < all->known.count; i++) {
        struct known_authority *known = &all->known.items[i];

        if (known->authority.name == authority.name && known->authority.oid == authority.oid) {
            all->record.changed |= by_adt && !known->used_by_adt;
            known->used_by_adt |= by_adt;
            return;
        }
    }
    if (all->known.count < MOST_AUTHORITIES) {
        ARENA_APPEND(&workspace->arena, &all->known, ((struct known_authority){authority, by_adt}));
        all->record.changed = true;
    }
}

struct authority authorities_complete(struct workspace *workspace, struct authority authority)
{
    const struct authorities *all = load_authorities(workspace);
    uint32_t oid = 0;

    for (size_t i = 0; i < all->known.count && !authority.oid; i++) {
        struct authority known = all->known.items[i].authority;

        if (known.name != authority.name || !known.oid)
            continue;
        if (oid)
            return authority;
        oid = known.oid;
    }
    return oid ? (struct authority){authority.name, oid} : authority;
}

bool authorities_adt_uses(struct workspace *workspace, struct authority authority)
{
    const struct authorities *all = load_authorities(workspace);

    authority = authorities_complete(workspace, authority);
    for (size_t i = 0; i < all->known.count; i++) {
        if (all->known.items[i].used_by_adt &&
            authority_is_same(authorities_complete(workspace, all->known.items[i].authority),
                              authority))
            return true;
    }
    return all->known.count == MOST_AUTHORITIES;
}

bool authorities_adt_has_come(struct workspace *workspace)
{
    const struct authorities *all = load_authorities(workspace);

    for (size_t i = 0; i < all->known.count; i++) {
        if (all->known.items[i].used_by_adt)
            return true;
    }
    return false;
}

void authorities_note_padding(struct workspace *workspace, struct text number)
{
    struct authorities *all = load_authorities(workspace);

    if (number.at[0] != '0' || number.length > LONGEST_PADDED ||
        all->padded_lengths >> number.length & 1)
        return;
    all->padded_lengths |= 1U << number.length;
    all->record.changed = true;
}

uint32_t authorities_padded_lengths(struct workspace *workspace)
{
    return load_authorities(workspace)->padded_lengths;
}
