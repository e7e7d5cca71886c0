#include "daemon/crash_guard.h"

#include "base/hash.h"
#include "base/version.h"
#include "store/folder.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { MOST_SUSPECTS = 64, HANDLER_STACK_BYTES = 64 * 1024, SPINNING_SECONDS = 3 };

/* The file is this table, with the latest suspect first. A key of 0 ends it. */
struct suspect {
    uint64_t key, crashes;
};

static struct suspect suspects[MOST_SUSPECTS];
static struct {
    struct suspect items[4 * MOST_SUSPECTS];
    size_t count;
} of_others;
static int file = -1;
static pid_t loop_thread;
static _Atomic uint64_t current_key;
static uint64_t last_key;
static _Atomic int64_t busy_seconds_at_tick;

static const struct {
    int number;
    bool is_fault; /* the kernel sends it again when the instruction is retried */
} fatal_signals[] = {
    {SIGSEGV, true},  {SIGBUS, true},  {SIGFPE, true},   {SIGILL, true},   {SIGABRT, false},
    {SIGTRAP, false}, {SIGSYS, false}, {SIGQUIT, false}, {SIGXCPU, false},
};
static struct sigaction earlier_actions[COUNT_OF(fatal_signals)];

/* The key's row, or else the row that it may take. */
static size_t find_row(uint64_t key)
{
    size_t row = 0;

    while (row < MOST_SUSPECTS - 1 && suspects[row].key && suspects[row].key != key)
        row++;
    return row;
}

static uint64_t crashes_of(uint64_t key)
{
    const struct suspect *suspect = &suspects[find_row(key)];

    return suspect->key == key ? suspect->crashes : 0;
}

static bool save_suspects(void)
{
    return pwrite(file, suspects, sizeof suspects, 0) == (ssize_t)sizeof suspects;
}

static void count_crash(uint64_t key)
{
    struct suspect suspect = {key, crashes_of(key) + 1};

    memmove(suspects + 1, suspects, find_row(key) * sizeof *suspects);
    suspects[0] = suspect;
    save_suspects();
}

static int64_t busy_seconds(void)
{
    struct timespec busy = {0};

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &busy);
    return busy.tv_sec;
}

/* A watchdog also aborts a loop that waits for a dead disk, which is no fault of the message. */
static bool is_own_abort_or_spin(const siginfo_t *info)
{
    return info->si_signo == SIGABRT &&
           (info->si_pid == getpid() || busy_seconds() - busy_seconds_at_tick >= SPINNING_SECONDS);
}

static void on_fatal_signal(int number, siginfo_t *info, UNUSED void *context)
{
    size_t row = 0;

    while (fatal_signals[row].number != number)
        row++;

    bool faulted = fatal_signals[row].is_fault && info->si_code > 0;
    if (current_key && gettid() == loop_thread && (faulted || is_own_abort_or_spin(info)))
        count_crash(current_key);

    /* The kernel ignores RLIMIT_CORE when it pipes dumps to a program. */
    prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
    sigaction(number, &earlier_actions[row], NULL);
    if (!faulted)
        raise(number);
}

/* The daemon exits with a message in hand only when memory has run out. */
static void on_exit_call(void)
{
    if (current_key && gettid() == loop_thread)
        count_crash(current_key);
}

void crash_guard_install(void)
{
    static char stack[HANDLER_STACK_BYTES];
    struct sigaction action = {.sa_sigaction = on_fatal_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK};

    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    loop_thread = gettid();
    atexit(on_exit_call);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        sigaction(fatal_signals[i].number, &action, &earlier_actions[i]);
}

/* A new file is written whole, so that a crash can be counted on a full disk too. */
static bool load_suspects(void)
{
    ssize_t length = pread(file, suspects, sizeof suspects, 0);

    return length == (ssize_t)sizeof suspects || (length >= 0 && save_suspects());
}

bool crash_guard_open(const char *state_dir, struct error *err)
{
    struct path path = path_in(state_dir, "crashes");

    file = file_open_for_service(path.text, err);
    return file >= 0 && (load_suspects() || FAIL(err, "%s: %s", path.text, strerror(errno)));
}

void crash_guard_close(void)
{
    if (file >= 0)
        close(file);
    file = -1;
}

/* Uses no parser, since that may be what crashes. */
static uint64_t key_of(struct text message, uint64_t config_digest)
{
    struct text rest = message;
    uint64_t key = hash_text(TEXT(ACUITYD_VERSION), config_digest);

    if (message.length > 3) {
        for (int field = 1; field < 7; field++)
            text_split(&rest, message.at[3]);
        key = hash_text(text_head(message, message.length - rest.length), key);
        text_split(&rest, message.at[3]);
    }
    return hash_text(rest, key) | 1;
}

unsigned crash_guard_enter(struct text message, uint64_t config_digest)
{
    uint64_t key = key_of(message, config_digest);

    last_key = key;
    atomic_store_explicit(&current_key, key, memory_order_relaxed);

    uint64_t crashes = crashes_of(key);

    for (size_t i = 0; i < of_others.count; i++)
        crashes += of_others.items[i].key == key ? of_others.items[i].crashes : 0;
    return (unsigned)crashes;
}

struct text crash_guard_own_counts(void)
{
    size_t count = 0;

    while (count < MOST_SUSPECTS && suspects[count].key)
        count++;
    return (struct text){(const char *)suspects, count * sizeof *suspects};
}

void crash_guard_forget_others(void)
{
    of_others.count = 0;
}

void crash_guard_add_others(struct text counts)
{
    const size_t size = sizeof(struct suspect);

    for (; counts.length >= size && of_others.count < COUNT_OF(of_others.items);
         counts = text_skip(counts, size))
        memcpy(&of_others.items[of_others.count++], counts.at, size);
}

void crash_guard_leave(void)
{
    atomic_store_explicit(&current_key, 0, memory_order_relaxed);
}

void crash_guard_blame_last(void)
{
    count_crash(last_key);
}

void crash_guard_tick(void)
{
    busy_seconds_at_tick = busy_seconds();
}
