/* In place of picolibc's, which has no room for the FPU's registers: r4 to r11, sp, lr and s16 to s31. */
typedef long long jmp_buf[13];
