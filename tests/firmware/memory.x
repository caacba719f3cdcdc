/* Both boards. The rig puts the blob and the rows in flash above the code. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 64K
  RAM   : ORIGIN = 0x20000000, LENGTH = 256K
}
