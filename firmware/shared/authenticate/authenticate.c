/* INTERNAL AUTHENTICATE of ISO/IEC 7816-4, the tags' one command. Its P1 names the algorithm. */
#include "authenticate.h"

#include "tag.h"

#define INTERNAL_AUTHENTICATE 0x88

enum status_word {
    SUCCESS = 0x9000,
    WRONG_LENGTH = 0x6700,
    WRONG_DATA = 0x6A80,
    WRONG_PARAMETERS = 0x6A86,
    UNKNOWN_INSTRUCTION = 0x6D00,
    UNKNOWN_CLASS = 0x6E00,
};

struct command {
    uint8_t class, instruction, algorithm, key, length;
    uint8_t challenge[]; /* then Le, or not: the whole proof is sent anyway */
};

static enum status_word authenticate(uint8_t *proof, uint8_t *proof_length, struct command *command,
                                     uint8_t length) {
    if (length < sizeof *command - 1 || length > BUFFER_BYTES) {
        return WRONG_LENGTH;
    }
    if (command->class != 0) {
        return UNKNOWN_CLASS;
    }
    if (command->instruction != INTERNAL_AUTHENTICATE) {
        return UNKNOWN_INSTRUCTION;
    }
    if ((unsigned)(length - sizeof *command - command->length) > 1) {
        return WRONG_LENGTH;
    }
    switch (command->key == 0 ? command->algorithm : 0) {
#ifdef OPERATION_AUTHENTICATE_AES
    case OPERATION_AUTHENTICATE_AES:
        *proof_length = prove_with_aes(proof, command->challenge, command->length);
        break;
#endif
#ifdef OPERATION_AUTHENTICATE_GROESTL
    case OPERATION_AUTHENTICATE_GROESTL:
        *proof_length = prove_with_groestl(proof, command->challenge, command->length);
        break;
#endif
#ifdef OPERATION_AUTHENTICATE_ECC
    case OPERATION_AUTHENTICATE_ECC:
        *proof_length = prove_with_ecc(proof, command->challenge, command->length);
        break;
#endif
    default:
        return WRONG_PARAMETERS;
    }
    return *proof_length ? SUCCESS : WRONG_DATA;
}

uint8_t tag_answer(uint8_t *response, uint8_t *command, uint8_t length) {
    uint8_t used = 0;
    uint16_t status = authenticate(response, &used, (struct command *)command, length);
    response[used++] = status >> 8;
    response[used++] = status & 0xFF;
    return used;
}
