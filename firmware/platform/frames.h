/* SLIP frames (RFC 1055) closed by a CRC-16/CCITT-FALSE. See docs/protocols.md. */
#ifndef FRAMES_H
#define FRAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Waits for one frame and stores as much of its body as fits; the CRC is never stored. Sets `length` to
 * the body's whole length, which may exceed `capacity`. Returns whether the CRC held. */
bool frame_receive(uint8_t *body, size_t capacity, size_t *length);

void frame_send(uint8_t sequence, uint8_t status, const uint8_t *payload, size_t length);

#endif
