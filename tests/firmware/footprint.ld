/* Keeps only what the measured functions reach, so that the size of the output is theirs. */
SECTIONS
{
  .text : { *(.text .text.* .rodata .rodata.*) }
  .data : { *(.data .data.* .bss .bss.*) }
  /DISCARD/ : { *(.ARM.exidx .ARM.exidx.* .vector_table .vector_table.* .Reset .HardFault*) }
}
