#include "scoring/state/identity.h"

#include "base/hash.h"

/* Everyone whose number has one hash: in practice, that number under each authority. */
struct numbers {
    struct record record;
    struct holders holders;
};

static void pack_numbers(struct buffer *out, const struct record *record)
{
    const struct holders *holders = &((const struct numbers *)record)->holders;

    for (size_t i = 0; i < holders->count; i++) {
        pack_text(out, holders->items[i].id.number);
        pack_text(out, holders->items[i].id.authority);
        pack_signed(out, holders->items[i].patient_key);
    }
}

static void unpack_numbers(struct unpacker *in, struct record *record, struct arena *arena)
{
    while (in->rest.length) {
        struct holder holder = {.id.number = unpack_text(in)};

        holder.id.authority = unpack_text(in);
        holder.patient_key = unpack_signed(in);
        ARENA_APPEND(arena, &((struct numbers *)record)->holders, holder);
    }
}

static const struct record_class numbers_class = {RECORD_NUMBERS, sizeof(struct numbers),
                                                  pack_numbers, unpack_numbers};

static struct numbers *load_numbers(struct workspace *workspace, struct text number)
{
    return workspace_load(workspace, -1 - (int64_t)(hash_text(number, 0) >> 1), &numbers_class);
}

static bool same_id(struct patient_number a, struct patient_number b)
{
    return text_equal(a.number, b.number) && text_equal_any_case(a.authority, b.authority);
}

/* Whether `asked`, which may lack its authority, can mean `held`. */
static bool may_mean(struct patient_number asked, struct patient_number held)
{
    return asked.authority.length ? same_id(asked, held) : text_equal(asked.number, held.number);
}

static struct holder *find_exactly(struct numbers *numbers, struct patient_number id)
{
    for (size_t i = 0; i < numbers->holders.count; i++) {
        if (same_id(numbers->holders.items[i].id, id))
            return &numbers->holders.items[i];
    }
    return NULL;
}

struct holders identity_search(struct workspace *workspace, struct patient_number id)
{
    const struct holders *all = &load_numbers(workspace, id.number)->holders;
    struct holders found = {0};

    for (size_t i = 0; i < all->count; i++) {
        bool listed = false;

        for (size_t k = 0; k < found.count; k++)
            listed |= found.items[k].patient_key == all->items[i].patient_key;
        if (!listed && may_mean(id, all->items[i].id))
            ARENA_APPEND(&workspace->arena, &found, all->items[i]);
    }
    return found;
}

/* The patient's own copy of one of their numbers. */
static struct patient_number *number_of(struct patient *patient, struct patient_number id)
{
    for (size_t i = 0; i < patient->former_numbers.count; i++) {
        if (same_id(patient->former_numbers.items[i], id))
            return &patient->former_numbers.items[i];
    }
    return &patient->id;
}

static struct patient *give_authority(struct workspace *workspace, struct numbers *numbers,
                                      struct holder *holder, struct text authority)
{
    struct patient *patient = patient_load(workspace, holder->patient_key);
    struct patient_number *own = number_of(patient, holder->id);

    own->authority = holder->id.authority = authority;
    if (own == &patient->id)
        patient->identifiers_echo = NO_TEXT;
    numbers->record.changed = patient->record.changed = true;
    return patient;
}

struct patient *identity_resolve(struct workspace *workspace, struct patient_number id)
{
    struct numbers *numbers = load_numbers(workspace, id.number);
    struct holder *holder = find_exactly(numbers, id);

    if (holder)
        return patient_load(workspace, holder->patient_key);
    holder = find_exactly(numbers, (struct patient_number){id.number});
    if (holder)
        return give_authority(workspace, numbers, holder, id.authority);

    struct holders candidates = identity_search(workspace, id);
    if (candidates.count == 1)
        return patient_load(workspace, candidates.items[0].patient_key);

    struct patient *patient = patient_create(workspace, id);
    ARENA_APPEND(&workspace->arena, &numbers->holders, ((struct holder){id, patient->record.key}));
    numbers->record.changed = true;
    return patient;
}

bool identity_is_current(const struct patient *patient, struct patient_number id)
{
    return may_mean(id, patient->id);
}

void identity_restore(struct patient *patient, struct patient_number id)
{
    for (size_t i = 0; i < patient->former_numbers.count; i++) {
        struct patient_number former = patient->former_numbers.items[i];

        if (may_mean(id, former)) {
            patient->former_numbers.items[i] = patient->id;
            patient->id = former;
            patient->identifiers_echo = NO_TEXT;
            patient->record.changed = true;
            return;
        }
    }
}

static void redirect(struct workspace *workspace, struct patient_number id, int64_t key)
{
    struct numbers *numbers = load_numbers(workspace, id.number);
    struct holder *holder = find_exactly(numbers, id);

    if (!holder)
        return;
    holder->patient_key = key;
    if (key == 0)
        *holder = numbers->holders.items[--numbers->holders.count];
    numbers->record.changed = true;
    numbers->record.deleted = numbers->holders.count == 0;
}

void identity_redirect(struct workspace *workspace, const struct patient *patient, int64_t key)
{
    redirect(workspace, patient->id, key);
    for (size_t i = 0; i < patient->former_numbers.count; i++)
        redirect(workspace, patient->former_numbers.items[i], key);
}
