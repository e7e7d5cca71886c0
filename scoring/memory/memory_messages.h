/* memory_messages.h - the messages of a file, kept compressed in case a patient must be rebuilt. */
#pragma once

#include "scoring/engine.h"

struct memory_messages;

struct memory_messages *memory_messages_new(void);
void memory_messages_free(struct memory_messages *messages);

/* One other thread may call this, ahead of the engine. */
void memory_messages_add(struct memory_messages *messages, struct text bytes);

/* Notes whom the next of those messages mentions, or which messages a job has moved. */
void memory_messages_index(struct memory_messages *messages, const struct engine_output *output);

/* As in struct record_source. */
void memory_messages_next(struct memory_messages *messages, int64_t patient_key, int64_t after,
                          struct past_message *message);
int64_t memory_messages_count(const struct memory_messages *messages);
