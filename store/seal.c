/* Sealed bytes are the key's packed number, a nonce, the AES-256-GCM ciphertext and its tag. Under
 * the number 0, the bytes themselves follow. */
#include "store/seal.h"

#include "base/hash_table.h"
#include "base/log.h"
#include "base/memory.h"
#include "store/damage.h"

#include <openssl/evp.h>
#include <openssl/rand.h>
#include <stdlib.h>

enum { SECRET_BYTES = 32, NONCE_BYTES = 12, TAG_BYTES = 16, CACHE_BITS = 13, NEW_KEYS = 64 };

enum { KEY_NUMBER, KEY_OWNER, KEY_LIVE, KEY_SECRET };

struct key {
    int64_t number; /* 0 if there is no such key, or it has been destroyed */
    int64_t owner;
    unsigned char secret[SECRET_BYTES];
};

struct keyring {
    EVP_CIPHER_CTX *cipher;
    int64_t key_in_cipher;
    /* It starts at random and counts up, so none is used twice. */
    union {
        unsigned char bytes[NONCE_BYTES];
        uint64_t count;
    } nonce;
    bool has_sealed; /* so the next three are known */
    int64_t last_number, last_owner;
    int64_t last_old_owner;  /* one above this has no key, or one of the last few to be made */
    uint64_t last_destroyed; /* the ticket of the commit that saves that */
    struct key by_number[1 << CACHE_BITS];
    struct hash_table by_owner; /* of those same keys */
};

/* With sound arguments, OpenSSL fails only for want of memory or of a working installation. */
static void require(bool done)
{
    if (done)
        return;
    log_error("OpenSSL cannot encrypt");
    out_of_memory();
}

static struct keyring *keyring_of(struct store *store)
{
    if (store->keyring)
        return store->keyring;

    struct keyring *keyring = store->keyring = xcalloc(1, sizeof *keyring);

    keyring->cipher = EVP_CIPHER_CTX_new();
    require(keyring->cipher &&
            EVP_CipherInit_ex(keyring->cipher, EVP_aes_256_gcm(), NULL, NULL, NULL, 1) &&
            RAND_bytes(keyring->nonce.bytes, NONCE_BYTES) == 1);
    return keyring;
}

void keyring_free(struct store *store)
{
    if (!store->keyring)
        return;
    EVP_CIPHER_CTX_free(store->keyring->cipher);
    hash_table_free(&store->keyring->by_owner);
    free(store->keyring);
    store->keyring = NULL;
}

static struct key *slot_of_number(struct store *store, int64_t number)
{
    return &keyring_of(store)->by_number[(uint64_t)number % (1 << CACHE_BITS)];
}

static const struct key *recall_by_owner(struct store *store, int64_t owner)
{
    return hash_table_get(&keyring_of(store)->by_owner, (uint64_t)owner).item;
}

static void forget(struct store *store, struct key *slot)
{
    if (recall_by_owner(store, slot->owner) == slot)
        hash_table_remove(&store->keyring->by_owner, (uint64_t)slot->owner);
    *slot = (struct key){0};
}

static const struct key *remember(struct store *store, const struct key *key)
{
    struct key *slot = slot_of_number(store, key->number);

    forget(store, slot);
    *slot = *key;
    if (key->owner > 0)
        hash_table_put(&store->keyring->by_owner, (uint64_t)key->owner, (union hash_value){slot});
    return slot;
}

static const struct key *read_key(struct cursor *cursor)
{
    struct key key = {0};

    while (!key.number && cursor_next(cursor)) {
        struct text secret = row_bytes(&cursor->row, KEY_SECRET);

        if (!row_number(&cursor->row, KEY_LIVE) || secret.length != SECRET_BYTES)
            continue;
        key.number = cursor->number;
        key.owner = row_number(&cursor->row, KEY_OWNER);
        memcpy(key.secret, secret.at, SECRET_BYTES);
    }
    cursor_close(cursor);
    return key.number ? remember(cursor->store, &key) : NULL;
}

/* Each gives NULL if there is no such key. The key lasts until the next is looked up. */
static const struct key *find_by_number(struct store *store, int64_t number)
{
    const struct key *key = slot_of_number(store, number);
    struct cursor cursor;

    if (key->number == number)
        return key;
    cursor_open_at(&cursor, store, TABLE_KEYS, number);
    return read_key(&cursor);
}

static const struct key *find_by_owner(struct store *store, int64_t owner)
{
    const struct key *key = recall_by_owner(store, owner);
    struct cursor cursor;

    if (key)
        return key;
    cursor_open_query(&cursor, store, TABLE_KEYS,
                      "SELECT * FROM keys WHERE owner = ?1 AND live = 1", VALUES(NUMBER(owner)));
    key = read_key(&cursor);
    return key && key->owner == owner ? key : NULL;
}

static void save_key(struct store *store, const struct key *key, bool live)
{
    row_write(store, TABLE_KEYS,
              "INSERT INTO keys VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (number)"
              " DO UPDATE SET live = ?3, secret = ?4, checksum = ?5",
              ROW(NUMBER(key->number), key->owner > 0 ? NUMBER(key->owner) : NO_VALUE, NUMBER(live),
                  BYTES(((struct text){(const char *)key->secret, SECRET_BYTES}))));
}

/* Rows cannot be deleted, so those of messages' own keys are used again. */
static const struct key *make_key(struct store *store, int64_t owner)
{
    struct keyring *keyring = keyring_of(store);
    struct key key = {.owner = GREATER(owner, 0)};

    if (owner == OWN_KEY)
        key.number = db_number(
            store->db,
            "SELECT number FROM keys WHERE owner IS NULL AND live = 0 ORDER BY number LIMIT 1",
            NULL);
    if (!key.number)
        key.number = ++keyring->last_number;
    if (keyring->last_number % NEW_KEYS == 0)
        keyring->last_old_owner = keyring->last_owner;
    keyring->last_owner = GREATER(keyring->last_owner, owner);
    require(RAND_bytes(key.secret, SECRET_BYTES) == 1);
    save_key(store, &key, true);
    return remember(store, &key);
}

static void destroy(struct store *store, const struct key *key)
{
    save_key(store, &(struct key){key->number, key->owner}, false);
    store->keyring->key_in_cipher = 0;
    store->keyring->last_destroyed = store->ticket;
    forget(store, slot_of_number(store, key->number));
}

void seal_release(struct store *store, int64_t key_number)
{
    const struct key *key = key_number ? find_by_number(store, key_number) : NULL;

    if (key && !key->owner)
        destroy(store, key);
}

void seal_destroy_owner(struct store *store, int64_t owner)
{
    /* An owner may have several. */
    for (const struct key *key; (key = find_by_owner(store, owner));)
        destroy(store, key);
}

/* Adds the encrypted or decrypted bytes to the buffer. */
static void run_cipher(struct keyring *keyring, const struct key *key, const void *nonce,
                       bool encrypt, struct text in, struct buffer *out)
{
    const unsigned char *secret = keyring->key_in_cipher == key->number ? NULL : key->secret;
    int length = 0;

    require(in.length < INT_MAX &&
            EVP_CipherInit_ex(keyring->cipher, NULL, NULL, secret, nonce, encrypt) &&
            EVP_CipherUpdate(keyring->cipher, (unsigned char *)buffer_reserve(out, in.length),
                             &length, (const unsigned char *)in.at, (int)in.length));
    keyring->key_in_cipher = key->number;
    out->length += (size_t)length;
}

static void prepare_to_seal(struct store *store, struct keyring *keyring)
{
    keyring->last_number = db_number(store->db, "SELECT max(number) FROM keys", NULL);
    keyring->last_owner = keyring->last_old_owner = db_number(
        store->db, "SELECT max(owner) FROM keys WHERE owner IS NOT NULL AND live = 1", NULL);
    keyring->has_sealed = true;
}

/* A second key for one owner does no harm, so a new owner is not worth a query. */
static const struct key *key_to_seal_with(struct store *store, int64_t owner)
{
    const struct key *key = NULL;

    if (owner == NO_OWNER)
        return NULL;
    if (!keyring_of(store)->has_sealed)
        prepare_to_seal(store, store->keyring);
    store_allow_lag(store, store->keyring->last_destroyed);
    if (owner > store->keyring->last_old_owner)
        key = recall_by_owner(store, owner);
    else if (owner > 0)
        key = find_by_owner(store, owner);
    store_forbid_lag(store);
    return key ? key : make_key(store, owner);
}

struct text seal(struct store *store, int64_t owner, struct text plain)
{
    struct buffer *out = &store->sealed;
    const struct key *key = key_to_seal_with(store, owner);
    unsigned char tag[TAG_BYTES];
    int none = 0;

    out->length = 0;
    pack_unsigned(out, key ? (uint64_t)key->number : 0);
    if (!key) {
        buffer_add(out, plain);
        return buffer_text(out);
    }

    struct keyring *keyring = store->keyring;

    keyring->nonce.count++;
    buffer_add(out, (struct text){(const char *)keyring->nonce.bytes, NONCE_BYTES});
    run_cipher(keyring, key, keyring->nonce.bytes, true, plain, out);
    require(EVP_CipherFinal_ex(keyring->cipher, tag, &none) &&
            EVP_CIPHER_CTX_ctrl(keyring->cipher, EVP_CTRL_AEAD_GET_TAG, TAG_BYTES, tag));
    buffer_add(out, (struct text){(const char *)tag, TAG_BYTES});
    return buffer_text(out);
}

int64_t sealed_key(struct text sealed)
{
    return (int64_t)unpack_unsigned(&(struct unpacker){sealed});
}

static bool decrypt(struct keyring *keyring, const struct key *key, struct text rest,
                    struct buffer *plain)
{
    unsigned char tag[TAG_BYTES];
    int none = 0;

    if (rest.length < NONCE_BYTES + TAG_BYTES)
        return false;
    memcpy(tag, rest.at + rest.length - TAG_BYTES, TAG_BYTES);
    run_cipher(keyring, key, rest.at, false,
               (struct text){rest.at + NONCE_BYTES, rest.length - NONCE_BYTES - TAG_BYTES}, plain);
    require(EVP_CIPHER_CTX_ctrl(keyring->cipher, EVP_CTRL_AEAD_SET_TAG, TAG_BYTES, tag));
    return EVP_CipherFinal_ex(keyring->cipher, tag, &none);
}

bool unseal(struct store *store, struct text sealed, struct buffer *plain)
{
    struct unpacker in = {sealed};
    int64_t number = (int64_t)unpack_unsigned(&in);

    plain->length = 0;
    if (!number) {
        buffer_add(plain, in.rest);
        return true;
    }

    const struct key *key = find_by_number(store, number);

    if (key && decrypt(store->keyring, key, in.rest, plain))
        return true;
    plain->length = 0;
    damage_note(store, TABLE_KEYS, number);
    return false;
}
