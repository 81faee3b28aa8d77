// SPDX-License-Identifier: GPL-2.0
/*
 * Memory that is set aside while a mount holds a swap file.
 *
 * sunrpc lets swap-out use the page allocator's emergency reserve, but swap-out
 * waits for code that has no such right: the connection manager, a software
 * device, its network driver, and NFSv4's state manager. We cannot change how
 * they allocate. So we hold pages, and free them when those allocations would
 * fail:
 *
 *  - Atomic allocations may go down to half of the min watermark. A timer keeps
 *    free memory just below that watermark, where no process can take it.
 *  - Other allocations need free memory above the watermark, where any process
 *    can take it. Pages go there only as a connect begins, and for kernel
 *    threads that enter reclaim soon after one.
 *
 * The timer takes the pages back when there are some to spare. Neither it nor
 * the shrinker needs a worker thread.
 */

#include <compat/shrinker.h>
#include <linux/mm.h>
#include <linux/timer.h>

#include "xprtrdma.h"

/* Larger than what a CPU's own free lists take, which no watermark counts. */
#define BLOCK_ORDER	(PAGE_ALLOC_COSTLY_ORDER + 1)

#define BASE_PAGES	(SZ_4M / PAGE_SIZE)
#define MAX_PAGES	(SZ_64M / PAGE_SIZE)
/* The queues, MRs and buffers of a connection, and its handshake. */
#define CONNECT_PAGES	(SZ_1M / PAGE_SIZE)
/* The most that the timer takes back in one run. */
#define REFILL_PAGES	(SZ_1M / PAGE_SIZE)

/* How long the timer runs after the last sign of reclaim. */
#define WATCH_TIME	HZ
/* How long after a connect begins its pages are left free. */
#define HANDSHAKE_TIME	(HZ / 2)
/* How long after that NFSv4 may still be recovering its state. */
#define RECOVERY_TIME	(15 * HZ)

#define GFP_RESERVE	(__GFP_NOMEMALLOC | __GFP_NORETRY | __GFP_NOWARN)

/**
 * struct swap_reserve - the pages that all swapping transports share
 * @lock: guards @blocks and @pages
 * @blocks: the first page of each, with its order in page_private()
 * @pages: in @blocks
 * @goal: for @pages; 0 while no transport swaps
 * @zone: where the pages are from. An allocation needs only one zone with room.
 * @last_reclaim: in jiffies
 * @last_connect: in jiffies
 * @timer: runs every jiffy while memory is short
 * @shrinker: tells of reclaim
 * @users: swap files times transports; under users_mutex
 */
static struct swap_reserve {
	spinlock_t lock;	/* guards @blocks and @pages */
	struct list_head blocks;
	unsigned long pages;
	unsigned long goal;
	struct zone *zone;
	unsigned long last_reclaim;
	unsigned long last_connect;
	struct timer_list timer;
	struct shrinker *shrinker;
	unsigned int users;
} reserve = {
	.lock	= __SPIN_LOCK_UNLOCKED(reserve.lock),
	.blocks	= LIST_HEAD_INIT(reserve.blocks),
};

static DEFINE_MUTEX(users_mutex);

static bool within(const unsigned long *since, unsigned long duration)
{
	return jiffies - READ_ONCE(*since) < duration;
}

/* Return: the pages freed; 0 if no more than @keep are left. */
static unsigned long release_block(unsigned long keep)
{
	struct page *page = NULL;
	unsigned int order;

	spin_lock_bh(&reserve.lock);
	if (reserve.pages > keep) {
		page = list_first_entry(&reserve.blocks, struct page, lru);
		list_del(&page->lru);
		reserve.pages -= 1UL << page_private(page);
	}
	spin_unlock_bh(&reserve.lock);
	if (!page)
		return 0;

	order = page_private(page);
	set_page_private(page, 0);
	__free_pages(page, order);
	return 1UL << order;
}

static bool acquire_block(gfp_t gfp, unsigned int order)
{
	struct zone *zone = reserve.zone;
	struct page *page;

	if (zone_idx(zone) < ZONE_NORMAL)
		gfp |= GFP_DMA32;
	page = alloc_pages_node(zone_to_nid(zone), gfp | GFP_RESERVE | __GFP_THISNODE, order);
	if (!page)
		return false;
	if (page_zone(page) != zone) {
		__free_pages(page, order);
		return false;
	}

	set_page_private(page, order);
	spin_lock_bh(&reserve.lock);
	if (order == BLOCK_ORDER)
		list_add(&page->lru, &reserve.blocks);
	else
		list_add_tail(&page->lru, &reserve.blocks);
	reserve.pages += 1UL << order;
	spin_unlock_bh(&reserve.lock);
	return true;
}

/* Takes the largest blocks that are free. Only single pages are worth reclaim. */
static void refill(unsigned long goal, gfp_t reclaim)
{
	int order = BLOCK_ORDER;

	while (order >= 0 && READ_ONCE(reserve.pages) < goal)
		if (!acquire_block(order ? 0 : reclaim, order))
			order--;
}

static bool atomic_allocations_at_risk(void)
{
	struct zone *zone = reserve.zone;
	unsigned long min = min_wmark_pages(zone);

	return zone_page_state(zone, NR_FREE_PAGES) <
	       min - min / 8 + zone->lowmem_reserve[ZONE_NORMAL];
}

static void watch(struct timer_list *timer)
{
	unsigned long goal = READ_ONCE(reserve.goal);

	if (!goal)
		return;
	while (atomic_allocations_at_risk() && release_block(0))
		;
	if (!within(&reserve.last_connect, HANDSHAKE_TIME))
		refill(min(goal, READ_ONCE(reserve.pages) + REFILL_PAGES), __GFP_KSWAPD_RECLAIM);

	/* Reclaim may be blocked on swap-out, so its silence alone proves nothing. */
	if (READ_ONCE(reserve.pages) < goal || within(&reserve.last_reclaim, WATCH_TIME) ||
	    zone_page_state(reserve.zone, NR_FREE_PAGES) < low_wmark_pages(reserve.zone))
		mod_timer(timer, jiffies + 1);
}

static void start_watching(void)
{
	timer_reduce(&reserve.timer, jiffies + 1);
}

static bool needs_reclaim(void)
{
	struct page *page = alloc_page(GFP_RESERVE);

	if (page)
		__free_page(page);
	return !page;
}

/*
 * If ordinary allocations would have to reclaim, makes room for @pages of them.
 * Half of the reserve stays for atomic ones. Return: the pages freed.
 */
static unsigned long lift_above_watermark(unsigned long pages)
{
	unsigned long keep = READ_ONCE(reserve.goal) / 2;
	unsigned long deficit = 0, extra = 0, freed;

	while (needs_reclaim() && (freed = release_block(keep)))
		deficit += freed;
	while (deficit && extra < pages && (freed = release_block(keep)))
		extra += freed;
	start_watching();
	return deficit + extra;
}

static unsigned long shrinker_count(struct shrinker *shrinker, struct shrink_control *control)
{
	if (!READ_ONCE(reserve.goal))
		return 0;
	WRITE_ONCE(reserve.last_reclaim, jiffies);
	start_watching();

	if (!(current->flags & PF_KTHREAD) || current_is_kswapd() ||
	    !within(&reserve.last_connect, RECOVERY_TIME))
		return 0;
	return READ_ONCE(reserve.pages);
}

static unsigned long shrinker_scan(struct shrinker *shrinker, struct shrink_control *control)
{
	/* This much ends the thread's reclaim, before it comes to wait for swap-out. */
	mm_account_reclaimed_pages(lift_above_watermark(SWAP_CLUSTER_MAX));
	return SHRINK_STOP;
}

/*
 * The connection manager's workers allocate with GFP_KERNEL. In reclaim they
 * would wait for swap-out, and so for the connection that they are making.
 */
void xprtrdma_swap_prepare_connect(void)
{
	WRITE_ONCE(reserve.last_connect, jiffies);
	lift_above_watermark(CONNECT_PAGES);
}

static struct zone *largest_kernel_zone(void)
{
	struct zone *largest = NULL;
	int node;

	for_each_online_node(node) {
		for (int i = 0; i <= ZONE_NORMAL; i++) {
			struct zone *zone = &NODE_DATA(node)->node_zones[i];

			if (!largest || zone_managed_pages(zone) > zone_managed_pages(largest))
				largest = zone;
		}
	}
	return largest;
}

/*
 * When memory fragments, the allocator raises its watermarks at a stroke, by up
 * to 1.5 times the high one. Each half of the reserve can make up for that.
 */
static void create_reserve(void)
{
	struct zone *zone = largest_kernel_zone();
	unsigned long high = high_wmark_pages(zone) - zone->watermark_boost;
	unsigned long goal = min(BASE_PAGES + 4 * high, MAX_PAGES);

	reserve.zone = zone;
	reserve.last_connect = jiffies - RECOVERY_TIME;
	refill(goal, GFP_KERNEL);
	WRITE_ONCE(reserve.goal, goal);
	start_watching();
}

static void destroy_reserve(void)
{
	WRITE_ONCE(reserve.goal, 0);
	timer_delete_sync(&reserve.timer);
	while (release_block(0))
		;
}

int xprtrdma_enable_swap(struct rpc_xprt *xprt)
{
	mutex_lock(&users_mutex);
	if (!reserve.users++)
		create_reserve();
	atomic_inc(&xprt->swapper);
	mutex_unlock(&users_mutex);
	return 0;
}

/* sunrpc also calls this for a transport that it added after swapon. */
void xprtrdma_disable_swap(struct rpc_xprt *xprt)
{
	mutex_lock(&users_mutex);
	if (atomic_dec_if_positive(&xprt->swapper) >= 0 && !--reserve.users)
		destroy_reserve();
	mutex_unlock(&users_mutex);
}

int xprtrdma_swap_init(void)
{
	timer_setup(&reserve.timer, watch, 0);
	reserve.shrinker = shrinker_alloc(0, "xprtrdma-swap");
	if (!reserve.shrinker)
		return -ENOMEM;
	reserve.shrinker->count_objects = shrinker_count;
	reserve.shrinker->scan_objects = shrinker_scan;
	/* With these, the lightest reclaim gets to scan. */
	reserve.shrinker->seeks = 0;
	reserve.shrinker->batch = 1;
	shrinker_register(reserve.shrinker);
	return 0;
}

void xprtrdma_swap_exit(void)
{
	shrinker_free(reserve.shrinker);
	timer_delete_sync(&reserve.timer);
}
